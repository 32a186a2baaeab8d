"""What the tests drive the binary with: a client, a site that records, and a user's browser."""
