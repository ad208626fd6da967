destinations:
  stripe:
    kind: stripe
    url: ${PROVIDER_URL}
    api_key: sk_test_sample
    webhook_secret: whsec_sample
workflows:
  bookings:
    owners: [support@example.com]
