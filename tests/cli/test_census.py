import amqfast
from tests.support.commands import run


def test_wildcards_and_composites_count_for_what_they_cover(classic, name):
    with amqfast.connect(classic.url) as conn:
        session = conn.session()
        for pattern in ("{0}.>", "{0}.*.eu", "{0}.a,{0}.a.eu"):
            session.consumer("topic://" + pattern.format(name))
        session.producer(f"topic://{name}")
        records = run("amqfast", "top", "--json", "--filter", name, url=classic).records
    consumers = {each["destination"].removeprefix(name): each["consumers"] for each in records}
    assert consumers == {"": 1, ".a": 2, ".a.eu": 3, ".>": 1, ".*.eu": 1}
