"""What is kept on disk, each in a versioned format."""
