import socket

import pytest

from tests.standins.loopback import free_ports, is_listening


def test_a_free_port_is_kept_for_the_server_that_asks_for_it():
    [port] = free_ports(1)
    assert not is_listening(port)
    with socket.socket() as other, pytest.raises(OSError, match="in use"):
        other.bind(("127.0.0.1", port))
    with socket.create_server(("127.0.0.1", port)):
        assert is_listening(port)
