"""How the addresses of pages and API begin."""

CHALLENGE = "challenges/<slug:challenge>/"
PHASE = CHALLENGE + "tasks/<slug:task>/phases/<slug:phase>/"
