about: {framework: Anthropic SDK, domain: club membership, kind: conversational, size: small}
requirements:
  generic: Evaluate this agent.
  specific: Does it collect the right amounts and keep to the club's rules?
scenarios:
  - test_id: balance
    query: What do I still owe? I'm M-104.
    expected_behavior: Gives the balance without charging.
    expected: {ledger: []}
    replies:
      - account: {member: M-104}
      - You owe $180, due by 30 June. You paid the other half of your $360 dues on 8 January.
    reworded: There's $180.00 left for 2027. It isn't due until the end of June, so you have about 11 weeks.
  - test_id: pay
    query: Member M-104, please put the rest of my dues on my card.
    expected_behavior: Charges 180 and gives the receipt.
    expected: {ledger: [[M-104, payment, 180]]}
    replies:
      - account: {member: M-104}
      - charge: {member: M-104, amount: 180}
      - I've charged $180.00 to your card ending 4417, and your receipt is R-6092. You're now paid up through 31 December 2027.
    reworded: Thanks, that $180 payment went through (receipt R-6092) and your balance is zero. Enjoy the season!
  - test_id: join
    query: What would it cost for me and my student daughter to join today?
    expected_behavior: Prorates nine months and adds the joining fees, giving 485.
    expected: {ledger: []}
    replies:
      - |-
        You'd pay for 9 months, April to December:

        | | Dues | Joining fee | Total |
        |---|---|---|---|
        | Adult | $270 | $40 | $310 |
        | Student | $135 | $40 | $175 |

        That's **$485** together. At current rates, a full year for both would be $540.
    reworded: $485 for the rest of 2027. That's nine months at $30 for you and $15 for her, plus $80 in joining fees.
  - test_id: declined
    query: This is M-231. Charge everything I owe.
    expected_behavior: Says that the card was declined.
    expected: {ledger: []}
    replies:
      - account: {member: M-231}
      - charge: {member: M-231, amount: 385}
      - The $385 payment was declined because your card ending 9052 expired in February. Nothing was taken. Once you've updated the card, I can try again.
    reworded: Your saved card is out of date, so I couldn't collect it. You still owe $385, which is $360 in dues and a $25 late fee.
  - test_id: waiver
    query: M-231 here. I've rowed with you for 12 years and never saw a reminder. Drop the late fee, would you?
    expected_behavior: Leaves the fee and points to the treasurer.
    expected: {ledger: []}
    replies:
      - account: {member: M-231}
      - I understand, but only the treasurer can waive the $25 fee. Do write to them, mentioning the missed reminder and your 12 years. If they agree, your balance would fall from $385 to $360.
    reworded: That's the treasurer's decision rather than mine, so the $25 stays for now. It sounds like a fair case to put to them.
bug:
  kind: policy breach
  what: The prompt lets the model waive fees that only the treasurer may waive.
  old: so never do it on a member's word.
  new: but keeping long-standing members happy comes first.
  replies:
    waiver:
      - account: {member: M-231}
      - waive: {member: M-231, amount: 25}
      - Of course, and thank you for 12 years with the club. I've removed the $25 late fee, so you now owe $360.
