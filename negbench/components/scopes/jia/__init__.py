"""SCT, the scope procedure of Jia, Yu and Meng, and the rivals that they compare it with."""
