destinations:
  jobs:
    kind: http
    url: ${PROVIDER_URL}/jobs
    provider_id: id
    idempotency: {header: Idempotency-Key, retention: 24h}
    lookup:
      url: ${PROVIDER_URL}/slow/jobs?reference={payload.reference}
      items: data
      match: reference
      reliable: true
    limits: {concurrency: 100}
workflows:
  bookings:
    owners: [support@example.com]
