def reported(daemon, session):
    session.flush()
    return [event["tools"] for event in daemon.events(session, "state")]


def test_a_catalogue_is_split_and_sent_once(daemon, session):
    many = [{"name": f"tool{n}"} for n in range(1030)]
    long = [{"name": f"long{n}", "description": "é" * 150_000} for n in range(4)]
    for tools in (many, long, many):
        session.describe(tools)
    assert [len(batch) for batch in reported(daemon, session)] == [1024, 6, 3, 1]


def test_a_definition_that_cannot_be_sent_is_named(daemon, session, caplog):
    deep = {}
    for _ in range(61):
        deep = {"not": deep}
    huge = {"name": "huge", "description": "x" * 1_000_000}
    fits = {"name": "fits", "inputSchema": deep["not"]}
    session.describe([huge, {"name": "deep", "inputSchema": deep}, fits])
    assert reported(daemon, session) == [[fits]]
    assert "'huge' was not sent" in caplog.text
    assert "'deep' was not sent" in caplog.text


def test_a_guarded_function_is_described_by_its_docstring(daemon, session):
    @session.guard
    def notify(to, text=""):
        """Send a message."""

    notify("a")
    notify("b")
    schema = {"type": "object", "properties": {"to": {}, "text": {}}}
    assert reported(daemon, session) == [
        [{"name": "notify", "description": "Send a message.", "inputSchema": schema}]
    ]
