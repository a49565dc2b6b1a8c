from urllib.request import urlopen

from kazoo.client import KazooClient


def test_lock_passes_on_when_its_session_expires(gozk):
    first, second = KazooClient(gozk["connect"]), KazooClient(gozk["connect"])
    first.start()
    second.start()
    first.Lock("/lock").acquire()
    assert not second.Lock("/lock").acquire(blocking=False)

    urlopen(f"{gozk['control']}/sessions/{first.client_id[0]}/expire", b"").close()
    assert second.Lock("/lock").acquire(timeout=30)
    first.stop()
    second.stop()
