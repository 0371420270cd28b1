"""Running uploaded code in a child process that can reach only what its version declares."""
