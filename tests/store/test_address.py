import pytest

from reviewfleet import ConfigError
from reviewfleet.fleet.celery.app import celery_url
from reviewfleet.store.address import RedisAddress


@pytest.mark.parametrize(
    ("url", "broker"),
    [
        ("redis://host", "redis://host:6379/0"),
        ("rediss://me:p%40ss@[::1]:7000/2", "rediss://me:p%40ss@[::1]:7000/2"),
        ("unix:///run/redis.sock?db=3", "redis+socket:///run/redis.sock?virtual_host=3"),
        ("sentinel://:pw@a,b:5000/1?master=main", "sentinel://:pw@a:26379/1;sentinel://:pw@b:5000/1"),
    ],
)
def test_celery_and_the_store_read_one_url_alike(url, broker):
    assert celery_url(RedisAddress.parse(url)) == broker


@pytest.mark.parametrize(
    "url",
    [
        "host:6379",
        "http://:hunter2@host",
        "redis://:hunter2@host:port",
        "redis://h/x",
        "sentinel://h",
        "rediss://h?ssl_cert_reqs=none",
    ],
)
def test_a_bad_url_names_the_setting_and_not_the_password(url):
    with pytest.raises(ConfigError, match="REVIEWFLEET_REDIS_URL") as raised:
        RedisAddress.parse(url)
    assert "hunter2" not in str(raised.value)
