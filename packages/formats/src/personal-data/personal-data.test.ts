import fc from "fast-check";
import { isValidIBAN } from "ibantools";
import { isValidPhoneNumber } from "libphonenumber-js/max";
import { describe, expect, it } from "vitest";
import { describeReplaced, replacePersonalData } from "./personal-data";

const replaced = (...texts: string[]) => replacePersonalData(texts).document;

const user = (text: string) => ({ role: "user", text });
const agent = (text: string) => ({ role: "agent", text });
const call = (name: string, given: object, result: unknown = "") => ({
  ...agent(""),
  calls: [
    { id: "call_1", name, arguments: JSON.stringify(given), result: { value: JSON.stringify(result) } },
  ],
});
const said = (...turns: { role: string; text: string }[]) =>
  replacePersonalData(turns).document.map(({ text }) => text);
const digits = (written = "") => written.replace(/\D/g, "");

/** The check digit of card numbers (ISO/IEC 7812). */
function passesLuhn(number: string): boolean {
  const values = [...digits(number)].reverse().map((digit, index) => Number(digit) * (1 + (index % 2)));
  return values.reduce((sum, value) => sum + (value > 9 ? value - 9 : value), 0) % 10 === 0;
}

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
    ["+44 (0)20 7123 4567, that is 020 7123 4567", "+44 (0)77 0090 0000, that is 077 0090 0000"],
    ["תתקשרו ל-050-1234567", "תתקשרו ל-050-1000001"],
    ["Appelez le 06 12 34 56 78", "Appelez le 06 12 00 00 01"],
    ["+972501234567", "+972501000001"],
    ["mój numer to 601 234 567, czyli +48601234567", "mój numer to 601 000 001, czyli +48601000001"],
    ["My new number is 4158675310", "My new number is 2025550100"],
    ["from 81.2.69.142", "from 192.0.2.1"],
    ["رقمي ٠٥٠١٢٣٤٥٦٧ هاتف", "رقمي 0501000001 هاتف"],
  ])("%s", (text, expected) => expect(replaced(text)).toEqual([expected]));

  it.each([
    ["4532 0151 1283 0366", /^4000 0000 000\d \d{4}$/, true],
    ["5425233430109903", /^55555500000\d{5}$/, true],
    ["3742-454554-00126", /^3782-820000-\d{5}$/, true],
    ["4532 0151 1283 0367", /^4000 0000 000\d \d{4}$/, false],
  ])("the card %s keeps its layout, and is as valid as it was", (card, layout, isValid) => {
    const [whole = "", ending] = replaced(`my card is ${card}`, `the one ending in ${card.slice(-4)}`);
    const standIn = whole.replace("my card is ", "");
    expect(standIn).toMatch(layout);
    expect(passesLuhn(standIn)).toBe(isValid);
    expect(standIn.slice(-4)).not.toBe(card.slice(-4));
    expect(ending).toBe(`the one ending in ${standIn.slice(-4)}`);
  });

  it.each([
    "DE89 3704 0044 0532 0130 00",
    "GB29 NWBK 6016 1331 9268 19",
    "PL61 1090 1014 0000 0712 1981 2874",
    "ES91 2100 0418 4502 0005 1332",
    "FR14 2004 1010 0505 0001 3M02 606",
    "CZ65 0800 0000 1920 0014 5399",
    "NO93 8601 1117 947",
  ])("the IBAN %s becomes another valid one of its country", (iban) => {
    const [spaced = "", compact = ""] = replaced(iban, iban.replaceAll(" ", "").toLowerCase());
    expect(compact).toBe(spaced.replaceAll(" ", ""));
    expect(isValidIBAN(compact)).toBe(true);
    expect(spaced.replace(/\d/g, "0")).toBe(iban.replace(/\d/g, "0"));
    expect(spaced.slice(-8)).not.toBe(iban.slice(-8));
  });

  it.each([
    "+48 601 234 567",
    "+34 612 34 56 78",
    "+49 1512 3456789",
    "+91 98765 43210",
    "+55 11 96123-4567",
  ])("%s becomes another valid number of its country", (phone) => {
    const [standIn = ""] = replaced(phone);
    expect([standIn.slice(0, 4), isValidPhoneNumber(standIn)]).toEqual([phone.slice(0, 4), true]);
    expect(standIn.slice(-6)).not.toBe(phone.slice(-6));
  });

  it.each([
    "#W2378156",
    "ORD-415-867-5309",
    "gift_card_7815826",
    "523-44-6614",
    "612 34 56 78",
    "123.456.789-09",
  ])("the long number in %s gets other digits in the same places", (text) => {
    const [standIn = "", bare] = replaced(text, digits(text));
    expect(standIn.replace(/\d/g, "0")).toBe(text.replace(/\d/g, "0"));
    expect(bare).toBe(digits(standIn));
    expect(bare).not.toBe(digits(text));
  });
});

it.each([
  "Call me on 2024-05-20, or 01.02.2024 10:30, or 05/20/2024, or 20240520",
  "The phone costs $1,234,567.89, or 1234567.89, a change of +1234567.89, or 1234.56-789.10",
  "flight HAT170, open 9:00-17:00 in 2019-2024, for 1000-2000 points",
  "550e8400-e29b-41d4-a716-446655440000 and logo@2x.png and pkg@1.2.3 and conv_7a1234567bc9",
  '{"name": "Water Bottle", "price": 19.90, "amount": 12345678, "created_at": 1760000000, "city": "Paris"}',
  '{"first_name": "{{name}}", "last_name": "unknown", "hotel": {"name": "Grand Palace"}}',
  "My password is not working, and my PIN was blocked. I'm Gold.",
])("leaves %s as it is", (text) => expect(said(user(text))).toEqual([text]));

describe("a value that a variable, an argument or a result labels", () => {
  const record = {
    id: "olivia_gonzalez_2305",
    name: { first: "Olivia", last: "González" },
    address: { line1: "334 Laurel Lane", line2: "Suite 970", city: "Los Angeles", zip: "90504" },
    dob: "1988-06-13",
  };
  const afterLookUp = (text: string) => said(call("get", {}, { customer: record }), user(text))[1];

  it.each([
    ["OLIVIA, olivia or Olivia's", "ALEX, alex or Alex's"],
    [
      "Ms Gonzalez, as ogonzalez, oliviagonzalez88 or userOlivia",
      "Ms Carter, as ocarter, alexcarter88 or userAlex",
    ],
    ["O-L-I-V-I-A", "A-L-E-X"],
    ["June 13th, 1988; 13 Jun 1988; 06/13/1988", "January 1st, 1988; 1 Jan 1988; 01/01/1988"],
    ["13.6.88; 19880613; 1988-06-13T00:00", "1.1.88; 19880101; 1988-01-01T00:00"],
    [
      "13 de junio de 1988; 13 czerwca 1988; 1988年6月13日",
      "1 de enero de 1988; 1 stycznia 1988; 1988年1月1日",
    ],
    ["On laurel lane since June 13, 2019", "On example lane since June 13, 2019"],
  ])("is replaced in: %s", (text, expected) => expect(afterLookUp(text)).toBe(expected));

  it("has the same stand-in in speech, arguments and results", () => {
    const turns = [
      user("I'm olivia_gonzalez_2305, at 334 Laurel Lane, Suite 970, Los Angeles, CA 90504."),
      call("get", { user_id: record.id }, { customer: record }),
    ] as const;
    const [{ text }, { calls }] = replacePersonalData(turns).document;
    const { id, address } = JSON.parse(calls[0]?.result.value ?? "").customer;
    expect(text).toBe(
      `I'm ${id}, at ${address.line1}, ${address.line2}, ${address.city}, CA ${address.zip}.`,
    );
    expect(calls[0]).toMatchObject({ name: "get", arguments: JSON.stringify({ user_id: id }) });
    expect(text).not.toMatch(/olivia|gonzalez|2305|334|laurel|970|angeles|90504/i);
  });

  it.each([
    [{ customerName: "Dana Scully" }, "Dana Scully"],
    [{ name: "田中太郎" }, "田中太郎"],
    [{ apellido: "Núñez" }, "nunez"],
    [{ password: "correct horse" }, "correct horse"],
    [{ cvv: 831 }, "831"],
    [{ pin: "0482" }, "0 4 8 2"],
    [{ passport_number: "XK44719" }, "xk44719"],
    [{ user_id: "550e8400-e29b-41d4-a716-446655440000" }, "550e8400-e29b-41d4-a716-446655440000"],
    [{ shipping_address: "Lindenstraße 14, 10969 Berlin" }, "10969"],
    [{ postcode: "SW1A 2AA" }, "sw1a 2aa"],
    [{ notes: "{'first_name': 'Dana', 'tier': 1}" }, "Dana"],
    [{ notes: "<lastName>Scully</lastName>" }, "Scully"],
  ])("is found by %j", (variables, value) => {
    const { document } = replacePersonalData({ variables, turns: [agent(`so ${value} then`)] });
    expect(JSON.stringify(document).toLowerCase()).not.toContain(value.toLowerCase());
  });

  it("stays where it is an ordinary word, a code, a sum or a key", () => {
    const variables = { guests: [{ name: "Will Brown" }, { name: "Mia Price" }], cvv: 831 };
    const text = "Thanks, Will. Will you fly to MIA in brown for $831, MIA PRICE?";
    const turns = [agent(text), call("quote", { price: 831, color: "brown" })];
    const { document } = replacePersonalData({ variables, turns });
    expect(document.turns).toEqual([
      agent("Thanks, Alex. Will you fly to MIA in brown for $831, ROBIN ELLIS?"),
      turns[1],
    ]);
  });

  it("stays everywhere if it is a city that is also spoken of as a place", () => {
    const turns = [user("A flight from Los Angeles, please."), call("get", {}, record)];
    expect(JSON.stringify(replacePersonalData(turns).document).match(/Los Angeles/g)).toHaveLength(2);
  });

  it("never gets a stand-in that is in the conversation already", () => {
    expect(said(user("My name is Dana Scully. Is Alex in?"))).toEqual([
      "My name is Robin Carter. Is Alex in?",
    ]);
  });
});

it.each([
  ["", "my name is priya raghunathan and I need help", /priya|raghu/i],
  ["Who am I speaking with?", "yeah hi it's priya raghunathan", /priya|raghu/i],
  ["", "This is Dr. Okafor. Book for my wife Anneke too.", /Okafor|Anneke/],
  ["", "My old password was Tr0ub4dor&3, CVV 831, SSN 523-44-6614.", /Tr0ub|dor|831|523|6614/],
  [
    "",
    "Mi contraseña es girasol. Me llamo José Núñez, nací el 7 de julio de 1990.",
    /girasol|José|Núñez|julio/,
  ],
  [
    "",
    "Nazywam się Małgorzata Wiśniewska, ul. Marszałkowska 10/5, 00-590 Warszawa",
    /Małg|Wiś|Marsz|590|Warsz/,
  ],
  ["", "Mein Name ist Jürgen Weiß, geboren am 23.11.1961. Meine PIN lautet 4471.", /Jürgen|Weiß|23|4471/],
  ["", "Je m'appelle Élodie, j'habite 12 rue de la République, 69002 Lyon", /Élodie|République|69002|Lyon/],
  ["", "Меня зовут Ирина Соколова, пароль: ромашка77", /Ирина|Соколова|ромашка/],
  ["", "קוראים לי דנה לוי", /דנה|לוי/],
  ["", "我叫王小明，生日是1988年6月13日", /王|6月/],
  ["", "Send it to 1420 Birch Creek Rd, Apt 6B, Boise, ID 83702.", /1420|Birch|6B|Boise|83702/],
  [
    "",
    "Tobias Lindqvist calling, from 18 Cromwell Gardens, Leeds LS6 2QT",
    /Tobias|Lindq|Cromwell|Leeds|LS6/,
  ],
  ["", "the three digits on the back are 419", /419/],
  ["What is your date of birth?", "3rd of March, 1979", /March/],
  ["What is the verification code we sent?", "482913", /482913/],
  ["Ihre Kundennummer?", "K-778120", /778120/],
])("finds what only speech tells: %s %s", (question, answer, personal) => {
  expect(said(agent(question), user(answer))[1]).not.toMatch(personal);
});

it("keeps what a check names and the agent is not given", () => {
  const turns = [user("I'm on 415-867-5309."), agent("Call 212-664-7665, or we call 415-867-5309.")];
  const { document, kept } = replacePersonalData(turns, [{ says: "2126647665" }, { says: "4158675309" }]);
  expect([document[1]?.text, kept]).toEqual(["Call 212-664-7665, or we call 202-555-0100.", 1]);
});

it("says what was replaced", () => {
  expect(
    describeReplaced([
      { name: 1, number: 2000 },
      { name: 1, iban: 1 },
    ]),
  ).toBe("2 names, 1 IBAN and 2,000 long numbers");
});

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
  expect(counts).toEqual({ email: 1, phone: 1 });
});

it("reads a bare number by the question that it answers", () => {
  const answerTo = (question: string) =>
    replacePersonalData([
      { role: "agent", text: question },
      { role: "user", text: "4158675309" },
    ]).document[1]?.text;
  expect(answerTo("What is your phone number?")).toBe("2025550100");
  expect(answerTo("We will phone you. What is your order number?")).toMatch(/^4(?!158675309)\d{9}$/);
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
  expect(digits(replaced(text)[0])).not.toContain(digits(text).slice(-10, -2));
});

it.each([
  ["Which phone can we reach you on?", true],
  ["On which line may I phone?", true],
  ["Which Smartphone or headphones would you like?", false],
  ["Which iPhone would you like?", false],
])("reads a bare number as a phone's, or not, in answer to: %s", (question, isPhone) => {
  const { counts } = replacePersonalData([agent(question), user("6992792935")]);
  expect(counts).toEqual(isPhone ? { phone: 1 } : { number: 1 });
});
