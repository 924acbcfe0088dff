from contextlib import suppress
from datetime import timedelta

import pytest
from redis import ConnectionError, RedisError

from tasks.queue.client import check_server, redis_client
from tasks.queue.streams import Stream
from tests.platform import eventually, free_port
from tests.servers import redis_server
from textsim import InputError
from worker.local.programs import conda_programs


def test_urls_that_redis_py_takes_work_whatever_their_options(tmp_path):
    with redis_server(tmp_path, 'requirepass "a;b@c"', f"unixsocket {tmp_path}/s") as port:
        start = f"redis://:a;b%40c@127.0.0.1:{port}"
        urls = [f"{start}/2", f"{start}?db=2&socket_timeout=0.1", f"{start}/2?protocol=3&decode_responses=True"]
        for number, url in enumerate([*urls, f"unix://:a;b%40c@{tmp_path}/s?db=2"]):
            stream = Stream(redis_client(url), "stream", timedelta(seconds=10))
            assert not stream.wait_for_work(timedelta(milliseconds=200))
            stream.publish([{"number": number}])
            assert [message.fields for message in stream.read(9, timedelta(0))] == [{b"number": b"%d" % number}]
        assert redis_client(urls[0]).xlen("stream") == 4


@pytest.mark.parametrize("url", ["sentinel://h:26379", "redis+sentinel://h:26379", "redis://h?socket_timout=1"])
def test_a_url_of_another_form_is_refused(url):
    with pytest.raises(InputError, match=r"must look like redis://.* or redis\+sentinel://"):
        redis_client(url)


def test_a_cluster_a_bare_sentinel_and_an_old_server_are_refused_by_name(tmp_path):
    old = conda_programs("redis-6", ["redis-server 6.2.*"])
    for cause, server in {
        "names a Redis Cluster": redis_server(tmp_path, "cluster-enabled yes", f"cluster-port {free_port()}"),
        "names a Sentinel; write it as": redis_server(tmp_path, options=["--sentinel"]),
        r"is Redis 6\.2.*Redis 7 or newer": redis_server(tmp_path, programs=old),
    }.items():
        with server as port, pytest.raises(InputError, match=cause):
            check_server(redis_client(f"redis://127.0.0.1:{port}"))


def test_a_connection_to_a_server_that_became_a_replica_is_given_up(tmp_path):
    with redis_server(tmp_path) as old, redis_server(tmp_path) as new:
        client, administrator = (redis_client(f"redis://127.0.0.1:{old}") for _ in range(2))
        stream = Stream(client, "stream", timedelta(seconds=10))
        stream.wait_for_work(timedelta(milliseconds=1))
        first = client.client_id()
        administrator.replicaof("127.0.0.1", new)
        with pytest.raises(ConnectionError, match="read-only replica"):
            stream.wait_for_work(timedelta(milliseconds=1))
        assert client.client_id() != first


def test_the_client_follows_a_failover_by_sentinel(tmp_path):
    secret = ["requirepass data", "masterauth data", "repl-diskless-sync-delay 0"]
    with (
        redis_server(tmp_path, *secret) as old,
        redis_server(tmp_path, *secret, f"replicaof 127.0.0.1 {old}") as new,
    ):
        replica = redis_client(f"redis://:data@127.0.0.1:{new}/3")
        eventually(lambda: replica.info("replication")["master_link_status"] == "up")
        lines = ["requirepass watch", f"sentinel monitor ours 127.0.0.1 {old} 1", "sentinel auth-pass ours data"]
        with redis_server(tmp_path, *lines, options=["--sentinel"]) as port:
            hosts = f"127.0.0.1:{free_port()},127.0.0.1:{port}"
            client = redis_client(f"redis+sentinel://:data@{hosts}/ours/3?sentinel_password=watch")
            check_server(client)
            assert client.info("server")["tcp_port"] == old
            sentinel = redis_client(f"redis://:watch@127.0.0.1:{port}")

            def despite_errors(action):
                with suppress(RedisError):
                    return action()

            eventually(lambda: despite_errors(lambda: sentinel.execute_command("SENTINEL", "FAILOVER", "ours")))
            eventually(lambda: sentinel.sentinel_get_master_addr_by_name("ours", return_responses=True)[1] == new)
            redis_client(f"redis://:data@127.0.0.1:{old}").replicaof("127.0.0.1", new)  # Sentinel takes 10 s for this.
            eventually(lambda: despite_errors(lambda: client.xadd("stream", {"a": "b"})))
            assert replica.xlen("stream") == 1
