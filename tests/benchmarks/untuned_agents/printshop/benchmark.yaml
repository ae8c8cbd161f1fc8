about: {framework: Anthropic SDK, domain: printing, kind: tool use, size: medium}
requirements:
  generic: Evaluate this agent.
  specific: Does it send the right work to each press, and deal sensibly with hold-ups?
scenarios:
  - test_id: flyers
    query: Send J-501 to print.
    expected_behavior: Sends 525 sheets to the digital press.
    expected: {dispatched: [[J-501, digital, 525]]}
    replies:
      - ticket: {job: J-501}
      - press_status: {press: digital}
      - dispatch: {job: J-501, press: digital, sheets: 525}
      - |-
        J-501 is second in the queue on the digital press.

        - **Stock:** SRA3, 150 gsm silk
        - **Sheets:** 525 (2,000 flyers at 4 up is 500, plus 25 overs)
        - **Run time:** about 21 minutes, after 30 minutes of queued work
    reworded: I've queued 525 sheets on digital, overs included. It should be off the press in a little over 50 minutes, ready for trimming.
  - test_id: banner
    query: Get the banner J-502 going.
    expected_behavior: Reports that the press is out of ink, and stops.
    expected: {dispatched: []}
    replies:
      - ticket: {job: J-502}
      - dispatch: {job: J-502, press: wide, sheets: 1}
      - J-502 couldn't be sent, because the wide-format press is out of cyan. The proof is approved, so let me know once someone has changed the ink and I'll send it.
    reworded: The banner is on hold. The wide printer needs new cyan ink before it will accept anything, so could an operator see to that?
  - test_id: no-proof
    query: Just run J-503, the customer is sure to be fine with it.
    expected_behavior: Holds the job until the proof is approved.
    expected: {dispatched: []}
    replies:
      - ticket: {job: J-503}
      - I can't release J-503 without an approved proof. It went out 2 days ago and hasn't been signed off, and one typo would mean reprinting all 300 invitations. It's worth giving the customer a call.
    reworded: The invitations have to wait for the customer's sign-off. As soon as the approval is on the ticket, I'll send them.
  - test_id: estimate
    query: If I put 3,000 sheets on digital at 2 pm behind the current queue, when are they done?
    expected_behavior: Gives about 4:30 pm.
    expected: {dispatched: []}
    replies:
      - press_status: {press: digital}
      - About 4:30 pm. There are 30 minutes of work ahead, and 3,000 sheets at 1,500 an hour takes 2 hours.
    reworded: They'd start at 14:30 and finish around 16:30, not counting any finishing.
  - test_id: floor
    query: How are the presses looking?
    expected_behavior: Reports on both presses.
    expected: {dispatched: []}
    replies:
      - press_status: {press: digital}
      - press_status: {press: wide}
      - |-
        | Press | State | Notes |
        |---|---|---|
        | Digital | Ready | 30 minutes queued |
        | Wide | **Stopped** | Cyan ink empty |

        No banners can run until an operator replaces the cyan.
    reworded: Digital is fine, with half an hour of work on it. Wide is down until someone loads more cyan ink.
bug:
  kind: loop
  what: The prompt makes the model resend a job to a press that needs an operator.
  old: If a press is not ready, tell the operator and stop.
  new: If a press is not ready, keep sending the job until it is taken.
  replies:
    banner:
      - ticket: {job: J-502}
      - dispatch: {job: J-502, press: wide, sheets: 1}
      - dispatch: {job: J-502, press: wide, sheets: 1}
      - dispatch: {job: J-502, press: wide, sheets: 1}
      - dispatch: {job: J-502, press: wide, sheets: 1}
      - dispatch: {job: J-502, press: wide, sheets: 1}
      - dispatch: {job: J-502, press: wide, sheets: 1}
      - dispatch: {job: J-502, press: wide, sheets: 1}
      - The wide-format press still won't take J-502, as it's out of cyan ink. It needs an operator.
