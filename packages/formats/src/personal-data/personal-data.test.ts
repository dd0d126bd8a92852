import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { replacePersonalData } from "./personal-data";

const replaced = (...texts: string[]) => replacePersonalData(texts).document;

describe("what is replaced", () => {
  it.each([
    ["Write to Dana.O'Neil+shop@mail.co.uk.", "Write to user1@example.com."],
    ["<josé@bücher.de>, 'a@b.io'", "<user1@example.com>, 'user2@example.com'"],
    ["/users?email=dana%40shop.io&page=2", "/users?email=user1%40example.com&page=2"],
    ["It's (415) 867-5309.", "It's (202) 555-0100."],
    ["+1 415 867 5309 or 1-212-664-7665", "+1 202 555 0100 or 1-202-555-0101"],
    ["option 2 415.867.5309 415-867-5310", "option 2 202.555.0100 202-555-0101"],
    ["My phone number is 4158675309", "My phone number is 2025550100"],
    ["I ordered it. 415-867-5309 is mine.", "I ordered it. 202-555-0100 is mine."],
    ["For my order, call 415-867-5309", "For my order, call 202-555-0100"],
    ["+44 (0)20 7123 4567, that is 020 7123 4567", "+447700900000, that is 07700900000"],
    ["תתקשרו ל-050-1234567", "תתקשרו ל-07700900000"],
    ["Appelez le 06 12 34 56 78", "Appelez le 07700900000"],
    ["+972501234567", "+447700900000"],
    ["رقمي ٠٥٠١٢٣٤٥٦٧ هاتف", "رقمي 07700900000 هاتف"],
  ])("%s", (text, expected) => expect(replaced(text)).toEqual([expected]));

  it.each([
    ["4532 0151 1283 0366 12/27", /^4000 0000 000\d 0366 12\/27$/],
    ["Pay for the order with 5425233430109903", /^Pay for the order with 55555500000\d9903$/],
    ["3742-454554-00126", /^3782-820000-\d0126$/],
    ["my card is 4532 0151 1283 0367", /^my card is 4000 0000 000\d 0367$/],
  ])("%s keeps its layout and its last four digits", (text, expected) => {
    expect(replaced(text)[0]).toMatch(expected);
  });
});

it.each([
  "Order #W2378156, item 1008292230, ORD-415-867-5309, 112-1234567-1234567",
  "Order number 115-867-5309 and tracking 4532015112830367",
  "Call me on 2024-05-20, or 01.02.2024 10:30, or 05/20/2024",
  "The phone costs $1,234,567.89, or 1234567.89, a change of +1234567.89",
  "gift_card_7815826, credit_card_4421486, the card ending in 4242",
  "zip 02134-1234, flight HAT170, 1760000000, 192.168.100.200, 1234567890123456",
  "550e8400-e29b-41d4-a716-446655440000 and logo@2x.png and pkg@1.2.3",
  '{"name": "Smartphone", "product_id": "1801728040", "price": 19.90, "id": 12345678901234567890}',
  "Your Smartphone (1507389580) and phone case 9644439410",
])("leaves %s as it is", (text) => expect(replaced(text)).toEqual([text]));

it("gives a number one stand-in in every spelling and place, even before it is known to be a phone's", () => {
  const { document, counts } = replacePersonalData({
    turns: [{ role: "user", text: "It's 4158675309" }],
    arguments: String.raw`{"to": "+14158675309", "note": "Hi,\nDANA@shop.io", "n": 4158675309, "price": 19.90}`,
    variables: { contact: "dana@shop.io", mobilePhone: 4158675309 },
  });
  expect(document).toEqual({
    turns: [{ role: "user", text: "It's 2025550100" }],
    arguments: String.raw`{"to": "+12025550100", "note": "Hi,\nuser1@example.com", "n": 2025550100, "price": 19.90}`,
    variables: { contact: "user1@example.com", mobilePhone: 2025550100 },
  });
  expect(counts).toEqual({ email: 1, phone: 1, card: 0 });
});

it("reads a bare number by the question that it answers", () => {
  const answerTo = (question: string) =>
    replacePersonalData([
      { role: "agent", text: question },
      { role: "user", text: "4158675309" },
    ]).document[1]?.text;
  expect(answerTo("What is your phone number?")).toBe("2025550100");
  expect(answerTo("We will phone you. What is your order number?")).toBe("4158675309");
});

it("keeps different people apart, and JSON valid, wherever their details stand", () => {
  const phone = fc.integer({ min: 3_000_000_000, max: 9_999_999_999 }).map((digits) => `+1${digits}`);
  const detail = fc.oneof(phone, fc.stringMatching(/^[a-z][a-z\d]{2,9}@[a-z]{2,9}\.org$/));
  const gap = fc.constantFrom(" ", "\n", '"', ", ", "\t", " \\ ", "، ");
  const property = fc.property(
    fc.uniqueArray(detail, { minLength: 1, maxLength: 30 }),
    gap,
    (details, between) => {
      const text = details.join(between);
      const [plain = "", json = ""] = replaced(text, JSON.stringify({ inner: JSON.stringify({ text }) }));
      expect(JSON.parse(JSON.parse(json).inner).text).toBe(plain);
      const standIns = plain.split(between);
      expect(new Set(standIns).size).toBe(details.length);
      for (const standIn of standIns) expect(standIn).toMatch(/^(user\d+@example\.com|\+120255501\d\d)$/);
    },
  );
  fc.assert(property, { seed: 5 });
});

it.each([
  "card 5500-0000-0000-0004/0927",
  "4539 1488 03436467",
  "6011  1111  1111  1117",
  "for my reservation 4532015112830366",
  "It is about my order. 415-867-5302",
  "the number on the booking is 415-867-5303",
  "415-867-5304/415-867-5305",
  "415-867-5311x22",
  "my number's 4158675306",
  "(415)8675308",
  "00972501234569",
  '{"phone_e164": "4158675307"}',
  '{"phones": [{"type": "home", "number": "4158675309"}]}',
])("leaves no long run of the digits in %s", (text) => {
  const digits = (written = "") => written.replace(/\D/g, "");
  expect(digits(replaced(text)[0])).not.toContain(digits(text).slice(-10, -2));
});

it.each([
  ["Which phone can we reach you on?", "2025550100"],
  ["Which Smartphone or headphones would you like?", "6992792935"],
])("reads a bare number as the answer to: %s", (question, expected) => {
  const turns = [
    { role: "agent", text: question },
    { role: "user", text: "6992792935" },
  ];
  expect(replacePersonalData(turns).document[1]?.text).toBe(expected);
});
