"""Reading review files as people have them, and writing their rows out again."""
