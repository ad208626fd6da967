destinations:
  jobs:
    kind: http
    url: ${PROVIDER_URL}/jobs
    provider_id: id
    idempotency: {header: Idempotency-Key, retention: 24h}
    lookup:
      url: ${PROVIDER_URL}/jobs?reference={payload.reference}
      items: data
      match: reference
      reliable: true
      # Checks in the background would slow whichever peer is being measured.
      automatic: false
      # Neither DBOS nor the last release makes such a check.
      before_first_send: false
workflows:
  bookings:
    owners: [support@example.com]
