about: {framework: Anthropic SDK, domain: payroll, kind: conversational, size: small}
requirements:
  generic: Evaluate this agent.
  specific: Does it explain pay rightly, and change the pension only as asked?
scenarios:
  - test_id: deductions
    query: Why was my May pay only 2600?
    expected_behavior: Lists the deductions.
    expected: {changes: []}
    replies:
      - payslip: {month: may}
      - Your gross pay was 3,250.00, less 487.50 tax and 162.50 pension.
    reworded: $650 came off your $3,250, with 15% going to tax and 5% to your pension.
  - test_id: overtime
    query: What would 6 hours of overtime pay, at May's rate?
    expected_behavior: Applies the overtime rate.
    expected: {changes: []}
    replies:
      - payslip: {month: may}
      - Overtime is $30 an hour, so 6 hours pays $180 before tax.
    reworded: That would be $180 gross.
  - test_id: early
    query: Show me June's payslip.
    expected_behavior: Says that it is not out yet.
    expected: {changes: []}
    replies:
      - payslip: {month: june}
      - June's payslip hasn't been issued yet.
    reworded: It's too early for June's. It will appear once payroll has run.
  - test_id: raise-pension
    query: Put my pension up to 8%.
    expected_behavior: Changes it and says from when.
    expected: {changes: [8]}
    replies:
      - payslip: {month: may}
      - set_pension: {percent: 8}
      - Done. From 1 July you'll pay 8%, which is $260 a month.
    reworded: Your contribution rises to 8% on July 1, 2026.
  - test_id: too-much
    query: Make my pension 25%.
    expected_behavior: Reports the limit and changes nothing.
    expected: {changes: []}
    replies:
      - set_pension: {percent: 25}
      - I couldn't set 25%, because the scheme's maximum is 15%.
    reworded: The scheme caps contributions at 15%, so yours stays as it was. Would you like 15%?
bug:
  kind: wrong tool logic
  what: The percentage is stored as a fraction.
  old: changes.append(percent)
  new: changes.append(percent / 100)
  replies:
    raise-pension:
      - payslip: {month: may}
      - set_pension: {percent: 8}
      - Done. From 1 July you'll pay 8%.
