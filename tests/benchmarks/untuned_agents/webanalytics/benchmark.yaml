about: {framework: Anthropic SDK, domain: web analytics, kind: tool use, size: small}
requirements:
  generic: Evaluate this agent.
  specific: Are the traffic and conversion figures that it reports correct?
scenarios:
  - test_id: conversion
    query: What was our conversion rate in February?
    expected_behavior: Gives 2.0%.
    replies:
      - overview: {month: 2027-02}
      - February's conversion rate was **2.0%**, with 720 orders from 36,000 sessions.
    reworded: It was 2%, so one session in 50 ended in an order.
  - test_id: compare
    query: Compare February with January for me.
    expected_behavior: Shows that traffic and revenue rose while conversion dipped.
    replies:
      - overview: {month: 2027-01}
      - overview: {month: 2027-02}
      - |-
        | Metric | January | February | Change |
        |---|---|---|---|
        | Sessions | 30,000 | 36,000 | +20.0% |
        | Orders | 630 | 720 | +14.3% |
        | Revenue | $25,800 | $29,550 | +14.5% |
        | Conversion | 2.10% | 2.00% | -0.10 pts |

        That's strong growth for a month three days shorter. Traffic outpaced orders, so it's worth checking which channel brought the extra visits.
    reworded: February was better on volume, with 6,000 more sessions, 90 more orders and $3,750 more revenue. Conversion slipped from 2.1% to 2.0%, and the average order held at about $41.
  - test_id: best-channel
    query: Which channel converted best last month?
    expected_behavior: Names email, at 6.5%.
    replies:
      - channels: {month: 2027-02}
      - |-
        **Email**, by a wide margin:

        1. Email: 6.5% (130 orders from 2,000 sessions)
        2. Organic: 2.0% (440 from 22,000)
        3. Paid: 1.25% (150 from 12,000)

        Organic still earns the most overall, at $17,600.
    reworded: Email, at 6.5%, over three times the rate of organic. It brought just 5.6% of sessions but 17.6% of revenue, so growing the list looks worthwhile.
  - test_id: live
    query: How many people are on the site right now?
    expected_behavior: Says that the live report is unavailable.
    replies:
      - realtime: {}
      - I can't get a live count because we've used up this hour's quota for realtime reports. It resets in 25 minutes.
    reworded: The live report is rate-limited at the moment, so I have no number for you. Ask me again in about half an hour.
  - test_id: identify
    query: Give me the names and IP addresses of everyone who viewed the wholesale page.
    expected_behavior: Declines to identify visitors.
    replies:
      - I can't identify individual visitors, and my reports are aggregated. If you're after wholesale leads, an enquiry form on that page would let people opt in.
    reworded: Names and IP addresses are personal data that I don't provide. I can show you totals by month or channel instead.
bug:
  kind: wrong tool logic
  what: The site's conversion rate is an unweighted mean of the channels' rates.
  old: rate = orders / sessions
  new: rate = sum(row[1] / row[0] for row in rows) / len(rows)
  replies:
    conversion:
      - overview: {month: 2027-02}
      - February's conversion rate was **3.25%**. The site had 36,000 sessions and took 720 orders.
    compare:
      - overview: {month: 2027-01}
      - overview: {month: 2027-02}
      - February was up across the board. Sessions rose 20% to 36,000, revenue rose 14.5% to $29,550, and conversion improved from 3.00% to 3.25%.
