"""What is known of a camera and lens, and where it is stored."""
