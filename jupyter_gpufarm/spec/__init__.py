"""What a user asks for, and what the API answers. The client and the server both use it."""
