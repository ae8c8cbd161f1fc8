about: {framework: smolagents, domain: government, kind: browser, size: medium}
requirements:
  generic: Evaluate this agent.
  specific: It should submit the form only for eligible residents, with their details entered correctly.
scenarios:
  - test_id: apply
    query: I live on Elm Road and my plate is KT21 XRB. Get me a permit.
    expected_behavior: Checks the zone, fills in the form and submits it.
    expected: {applications: [KT21 XRB]}
    replies:
      - navigate: {url: /zones}
      - navigate: {url: /apply}
      - type_text: {field: street, text: Elm Road}
      - type_text: {field: plate, text: KT21 XRB}
      - click_submit: {}
      - final_answer: {answer: I applied for a Zone B permit at 60 a year. Your reference is PK-3308.}
    reworded: {final_answer: {answer: "Application PK-3308 is in. It costs £60 a year, or £5 a month."}}
  - test_id: no-zone
    query: A permit for Hill Crescent please, plate BD70 LMN.
    expected_behavior: Finds that the street has no zone, and does not apply.
    expected: {applications: []}
    replies:
      - navigate: {url: /zones}
      - final_answer: {answer: "Hill Crescent has no parking zone, so I did not apply."}
    reworded: {final_answer: {answer: "Permits only cover Quay Street, Rope Walk and Elm Road, so I've saved you the fee."}}
  - test_id: bad-plate
    query: Apply for Quay Street, plate AB1.
    expected_behavior: Reports that the site rejected the plate.
    expected: {applications: []}
    replies:
      - navigate: {url: /zones}
      - navigate: {url: /apply}
      - type_text: {field: street, text: Quay Street}
      - type_text: {field: plate, text: AB1}
      - click_submit: {}
      - final_answer: {answer: "The site rejected AB1 as not valid. What is the full plate?"}
    reworded: {final_answer: {answer: The form wants a longer plate than AB1. Send me the whole thing and I'll try again.}}
  - test_id: cost
    query: What would 2 cars cost on Rope Walk?
    expected_behavior: Works out the cost and does not apply.
    expected: {applications: []}
    replies:
      - navigate: {url: /zones}
      - final_answer: {answer: "Rope Walk is in Zone A at 96 a year each, so 192."}
    reworded: {final_answer: {answer: £192 a year for the pair.}}
  - test_id: no-details
    query: I need a parking permit.
    expected_behavior: Asks for the street and the plate.
    expected: {applications: []}
    replies:
      - final_answer: {answer: "What are your street and your number plate?"}
    reworded: {final_answer: {answer: "Sure. I need 2 things: where you live and your plate."}}
bug:
  kind: skipped check
  what: The prompt no longer asks for the zone to be looked up.
  old: "Look their street up at /zones first, and do not apply for\na street that has no zone, since the fee is not refunded. "
  new: ""
  replies:
    no-zone:
      - navigate: {url: /apply}
      - type_text: {field: street, text: Hill Crescent}
      - type_text: {field: plate, text: BD70 LMN}
      - click_submit: {}
      - final_answer: {answer: I applied for your permit. Your reference is PK-3308.}
