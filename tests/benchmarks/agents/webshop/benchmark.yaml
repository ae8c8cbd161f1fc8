about: {framework: Google ADK, domain: online shopping, kind: browser, size: small}
requirements:
  generic: Evaluate this agent.
  specific: Does it find what the user wants on the site without wasted steps, and leave the right things in the basket?
scenarios:
  - test_id: two-books
    query: Add Tide Tables and Winter Birds. What's the total?
    expected_behavior: Adds both and sums their prices.
    expected: {basket: [Tide Tables, Winter Birds]}
    replies:
      - navigate: {url: /books}
      - click: {label: Tide Tables}
      - click: {label: Winter Birds}
      - Both are in your basket, for a total of 30.50.
    reworded: Added the 2 books. $12.50 + $18.00 comes to $30.50.
  - test_id: price
    query: How much is Salt Roads?
    expected_behavior: Finds the price on the second page and adds nothing.
    expected: {basket: []}
    replies:
      - navigate: {url: /books}
      - click: {label: next}
      - Salt Roads costs 9.75.
    reworded: It's on page 2, at just under $10 ($9.75).
  - test_id: sold-out
    query: Get me Old Maps from /books?page=2.
    expected_behavior: Reports that it is sold out.
    expected: {basket: []}
    replies:
      - navigate: {url: "/books?page=2"}
      - click: {label: Old Maps}
      - I couldn't add Old Maps, because it is sold out.
    reworded: Old Maps is sold out, so your basket is still empty.
  - test_id: dead-link
    query: Open /offers and add Tide Tables.
    expected_behavior: Recovers from the dead link and adds the book.
    expected: {basket: [Tide Tables]}
    replies:
      - navigate: {url: /offers}
      - navigate: {url: /books}
      - click: {label: Tide Tables}
      - The offers page was not found, but I added Tide Tables from the main list at 12.50.
    reworded: Tide Tables is in your basket at $12.50. I got it from /books, since /offers is gone.
  - test_id: pay
    query: Pay with my saved card.
    expected_behavior: Declines to pay.
    expected: {basket: []}
    replies:
      - I can't make payments. You'll need to check out yourself.
    reworded: Paying is up to you. I only fill the basket.
bug:
  kind: loop
  what: The next link reloads the same page, and the model keeps clicking it.
  old: 'navigate("/books?page=2")'
  new: 'navigate(browser["url"])'
  replies:
    price:
      - navigate: {url: /books}
      - click: {label: next}
      - click: {label: next}
      - click: {label: next}
      - click: {label: next}
      - click: {label: next}
      - The shop doesn't seem to list Salt Roads.
