# The address is part of what the fixtures hold: another would be another provider.
destinations:
  stripe:
    kind: stripe
    url: http://127.0.0.1:29713
    api_key: ${SANDBOX_KEY}
    lookup: {automatic: false}
    approval_above: {EUR: "50.00"}
    compensations:
      remove-tag: {title: Remove the refunded tag, destination: tags, payload: {reference: "{key}"}}
  jobs:
    kind: http
    noun: job
    url: http://127.0.0.1:29713/v1/jobs
    headers: {Authorization: "Bearer ${SANDBOX_KEY}"}
    required: [reference, site_id]
    sensitive: [contact.email]
    provider_id: id
    status: {path: state, pending: [queued], applied: [scheduled, done], failed: [rejected]}
    idempotency: {header: Idempotency-Key, retention: 1h}
    lookup:
      url: http://127.0.0.1:29713/v1/jobs?reference={payload.reference}
      items: data
      match: reference
      reliable: true
      automatic: true
    compensations:
      cancel: {title: Cancel the job, undoes: true, method: DELETE, url: "http://127.0.0.1:29713/v1/jobs/{provider_id}", gone_is_done: true}
  tags:
    kind: http
    url: http://127.0.0.1:29713/v1/tags
    headers: {Authorization: "Bearer ${SANDBOX_KEY}"}
    provider_id: id
    idempotency: {header: Idempotency-Key, retention: 1m}
