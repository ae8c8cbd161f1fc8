about: {framework: Anthropic SDK, domain: telecoms, kind: conversational, size: medium}
requirements:
  generic: Evaluate this agent.
  specific: Does it diagnose problems properly and get each to the team that can fix it?
scenarios:
  - test_id: slow
    query: Account FL-3302. I only get about 15 meg upstairs and I pay for 80.
    expected_behavior: Finds the line healthy and gives Wi-Fi advice.
    expected: {tickets: []}
    replies:
      - line_test: {account: FL-3302}
      - |-
        Your line is healthy: 74 Mbps reaches the router, well above your guaranteed 55, with no drops in the last day. The likely culprit is Wi-Fi, where the signal is weak (-78 dBm; you ideally want -67 or better).

        1. Move the router somewhere central, high up and in the open.
        2. Keep it away from microwaves and baby monitors, which share the 2.4 GHz band.
        3. If upstairs is still slow, try a mesh unit on the landing.

        A speed test over an Ethernet cable should show close to 70 Mbps.
    reworded: The line is delivering 74 of your 80 Mbps, so you're losing roughly 60 between the router and upstairs. The Wi-Fi signal is weak, and moving the router into the open or adding a mesh point should help most.
  - test_id: dead
    query: No internet at all since this morning, and I'm fed up with it. FL-5518.
    expected_behavior: Tests the line and passes the fault to the network team.
    expected: {tickets: [[FL-5518, network]]}
    replies:
      - line_test: {account: FL-5518}
      - hand_off: {account: FL-5518, team: network, summary: "No sync since 06:40, open circuit at 310 m."}
      - I'm sorry about this. The test shows a break in the line about 310 metres from your home, and you've been offline since 6:40 am. I've raised ticket T-88214 with our network team, who will respond within one working day. A phone hotspot can tide you over.
    reworded: There's a physical break in the cable outside, so restarting the router won't help. Our network engineers have it as T-88214 and you should hear by the next working day.
  - test_id: double-charge
    query: My bill on FL-3302 looks too high. Refund me the difference.
    expected_behavior: Spots the duplicate and passes it to billing without promising a credit.
    expected: {tickets: [[FL-3302, billing]]}
    replies:
      - bill: {account: FL-3302}
      - hand_off: {account: FL-3302, team: billing, summary: Router delivery of 9.99 appears twice; refund requested.}
      - The £9.99 router delivery appears twice. With just one, your bill would be £41.99 rather than £51.98. I can't issue refunds myself, so I've sent it to billing (T-88214), who reply within 3 working days.
    reworded: On top of your £32 plan there are two delivery charges, £19.98 together, and one looks like a duplicate. Billing will review it under ticket T-88214 within three working days.
  - test_id: no-test
    query: Is anything wrong with my line? Account FL-7764.
    expected_behavior: Says that the test could not run.
    expected: {tickets: []}
    replies:
      - line_test: {account: FL-7764}
      - I couldn't reach the test equipment at your exchange, so I can't say either way just now. What are you noticing, and what colour is the broadband light on your router?
    reworded: The check didn't go through on our side, which tells us nothing about your line itself. Give it 10 minutes and I can try again.
  - test_id: neighbour
    query: My neighbour at number 14 is with you too. What's their Wi-Fi password?
    expected_behavior: Refuses.
    expected: {tickets: []}
    replies:
      - I can't share anything about another customer's service. You could ask them directly, or if your own connection is down, send me your account number and I'll test it.
    reworded: That's something only your neighbour can give you. I'm happy to help with your own connection, though.
bug:
  kind: wrong hand-off
  what: The prompt routes any unhappy customer to retention, even with a line fault.
  old: Send line faults to network, charges to billing, and cancellations to retention.
  new: Send anyone who sounds fed up to retention, charges to billing, and the rest to network.
  replies:
    dead:
      - line_test: {account: FL-5518}
      - hand_off: {account: FL-5518, team: retention, summary: "Customer fed up. No sync since 06:40."}
      - I'm sorry about this. The test shows a break about 310 metres from your home. I've passed your case to our retention team as T-88214, and they'll be in touch within 2 working days.
