"""Stand-ins for what cannot run here. docs/testing.md says what they do not prove."""
