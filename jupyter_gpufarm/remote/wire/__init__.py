"""How the server, the relay and the agents talk: the messages, their transport and the start-up."""
