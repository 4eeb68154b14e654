"""What every experiment shares: a config, a workspace, a manifest and a result."""
