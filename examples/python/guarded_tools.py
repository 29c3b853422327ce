"""Two guarded functions. Start `cepd serve --patterns examples/python/patterns.yaml` first."""

import cepd

client = cepd.Client("support", timeout=5)


@client.guard
def read_customer(name: str) -> str:
    print(f"read the record of {name}")
    return f"{name} owes 120 EUR"


@client.guard
def send_email(to: str, body: str) -> str:
    print(f"sent mail to {to}")
    return "sent"


with client.session():
    record = read_customer("customer 7")
    try:
        send_email("outsider@example.net", record)
    except cepd.Refused as refusal:
        print(refusal)
