"""What the gauntlet and the benchmark share."""
