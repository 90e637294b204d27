session.seeds = tests/fixtures/sessions/version-1.json
