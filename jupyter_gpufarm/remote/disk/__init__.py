"""What takes room on a worker's disk between trials. The agent and its attempts call it."""
