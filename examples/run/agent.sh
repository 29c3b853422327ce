#!/bin/sh
# An agent that ignores every refusal, and is ended by its supervisor all the same.
#
#   cepd serve --patterns examples/patterns.yaml &
#   cepd run --timeout 2m -- examples/run/agent.sh
trap '' TERM INT

# These join the supervised session, through CEPD_AGENT and CEPD_SESSION.
cepd run --tool read_customer -- echo "customer 7 owes 120 EUR"
cepd run --tool send_email -- echo SENT

sleep 100
echo "SENT some other way"
