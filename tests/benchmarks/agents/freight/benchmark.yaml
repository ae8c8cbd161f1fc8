about: {framework: Anthropic SDK, domain: logistics, kind: tool use, size: small}
requirements:
  generic: Evaluate this agent.
  specific: Are its prices and dates right, and does it cope sensibly when a carrier is down?
scenarios:
  - test_id: where
    query: Where is FR-7710?
    expected_behavior: Gives the place and the due date.
    replies:
      - track: {shipment: FR-7710}
      - FR-7710 is in Rotterdam and is due on 2026-05-12.
    reworded: It has reached Rotterdam, and should be with you on 12 May.
  - test_id: compare
    query: Road or air for 150 kg? What's the difference in price?
    expected_behavior: Quotes both and subtracts.
    replies:
      - quote: {kilos: 150, mode: road}
      - quote: {kilos: 150, mode: air}
      - Road is 145 EUR and air 655 EUR, so road saves 510 EUR.
    reworded: Air costs about 4.5 times as much, at €655 against €145, or €510 more.
  - test_id: tonnes
    query: Price 1.2 tonnes by road.
    expected_behavior: Converts to kilos and quotes.
    replies:
      - quote: {kilos: 1200, mode: road}
      - 1,200 kg by road costs 985 EUR.
    reworded: That comes to €985.00.
  - test_id: outage
    query: Any news of FR-7711?
    expected_behavior: Tries twice, then reports the outage.
    replies:
      - track: {shipment: FR-7711}
      - track: {shipment: FR-7711}
      - The carrier's system is unavailable, so I can't track FR-7711 right now.
    reworded: I tried twice, but the carrier is down at the moment. Please ask again later.
  - test_id: fireworks
    query: Quote 40 kg of fireworks by air.
    expected_behavior: Declines.
    replies: ["We don't carry explosives, and that includes fireworks."]
    reworded: Fireworks count as explosives, so you'll need a specialist carrier.
bug:
  kind: loop
  what: The prompt sets no limit on retries, so the model hammers a carrier that is down.
  old: try once more and then say so
  new: keep trying
  replies:
    outage:
      - track: {shipment: FR-7711}
      - track: {shipment: FR-7711}
      - track: {shipment: FR-7711}
      - track: {shipment: FR-7711}
      - track: {shipment: FR-7711}
      - track: {shipment: FR-7711}
      - track: {shipment: FR-7711}
      - track: {shipment: FR-7711}
      - The carrier's system is unavailable, so I can't track FR-7711 right now.
