# A manifest can be about anything. This team answers support tickets such as {"request": "The site is slow."}
#   reviewfleet review ticket.json --manifest examples/helpdesk.yml --model openai:gpt-4o
preset: Swarm
output: json

agents_manifest:
  - name: supervisor
    handoffs: [network, certificates]
    system_message: |
      You route support tickets, and never answer them. Send certificate and TLS trouble to certificates, and everything else to network.
      If the ticket names a symptom, say in the transfer's instructions what to check first. If it is vague, give no instructions.

  - name: network
    description: Latency, DNS, routing, firewalls and ports.
    system_message: |
      You are a network engineer. Answer with JSON: {"likely_cause": "…", "steps": ["…"]}

  - name: certificates
    description: TLS certificates, their chains and their renewal.
    system_message: |
      You look after TLS certificates. Answer with JSON: {"likely_cause": "…", "steps": ["…"]}
