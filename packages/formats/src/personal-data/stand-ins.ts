import { composeIBAN, isValidIBAN } from "ibantools";
import { dateKey, type WrittenDate } from "./dates";
import { isCard } from "./shapes";

/** North America keeps 555-0100 to 555-0199 for fiction, in every area. */
const areaCodes = ["202", "212", "213", "305", "312", "404", "415", "503", "617", "702"];
/** Ofcom keeps a thousand numbers in each of these ranges for drama. */
const dramaRanges = ["7700900", "2079460"];
/** The starts of the card networks' well-known test numbers, by a real number's first digits. */
const testIssuers = [
  [/^2/, "222300"],
  [/^3[47]/, "378282"],
  [/^35/, "353011"],
  [/^3/, "305693"],
  [/^5/, "555555"],
  [/^62/, "620000"],
  [/^6/, "601111"],
] as const;
const VISA_TEST_ISSUER = "400000";

const words = {
  given: "alex robin casey jamie morgan marlow riley quinn avery rowan sasha devon".split(" "),
  family: "carter ellis hayes foster bennett palmer sutton barlow keller monroe norris whitley".split(" "),
  street: "example sample linden juniper alder hawthorn larch rowanberry".split(" "),
  city: "springfield fairview riverton lakeside greenville milford".split(" "),
};
export type WordKind = keyof typeof words;

const padded = (value: number, length: number) => String(value % 10 ** length).padStart(length, "0");

/**
 * Makes up the values for one document. None is computed from the value that it stands for, so none can be turned
 * back, and none is in the document already or stands for two things.
 */
export class StandIns {
  readonly #taken: Set<string>;
  readonly #given = new Map<string, string>();
  readonly #serials = new Map<string, number>();
  #random = 1;

  /** `taken` holds the document's own words and numbers. */
  constructor(taken: Set<string>) {
    this.#taken = taken;
  }

  /** The first of a series that is free, and the same one whenever it is asked for again. */
  #pick(series: string, original: string, candidate: (serial: number) => string): string {
    const key = `${series} ${original}`;
    const given = this.#given.get(key);
    if (given !== undefined) return given;
    let serial = this.#serials.get(series) ?? 0;
    let picked = candidate(serial++);
    // Short numbers run out, and then one has to serve twice.
    for (let tries = 0; this.#taken.has(picked) && tries < 100; tries++) picked = candidate(serial++);
    this.#serials.set(series, serial);
    this.#taken.add(picked);
    this.#given.set(key, picked);
    return picked;
  }

  /** From Park and Miller's generator, so that a conversation gives the same test every time. */
  #draw(alphabet: string, length: number): string {
    return Array.from({ length }, () => {
      this.#random = (this.#random * 48_271) % 2_147_483_647;
      return alphabet[this.#random % alphabet.length];
    }).join("");
  }

  #digits = (length: number) => this.#draw("0123456789", length);

  /** As many digits. A long number keeps its first, which often tells its kind. */
  digits(original: string): string {
    const keepsFirst = original.length >= 7 || original.startsWith("0");
    return this.#pick("digits", original, () => {
      const first = keepsFirst ? original.charAt(0) : this.#draw("123456789", 1);
      return first + this.#digits(original.length - 1);
    });
  }

  letters(original: string): string {
    const alphabet = /^[a-f]+$/.test(original) ? "abcdef" : "bcdfghjkmnpqrstvwxz";
    return this.#pick("letters", original, () => this.#draw(alphabet, original.length));
  }

  word(kind: WordKind, original: string): string {
    const list = words[kind];
    return this.#pick(kind, original, (serial) => {
      const ending =
        serial < list.length
          ? ""
          : [1, 2].map(() => this.#draw("lmnrstv", 1) + this.#draw("aeiou", 1)).join("");
      return list[serial % list.length] + ending;
    });
  }

  /** The part before the @. RFC 2606 reserves example.com for what follows. */
  mailbox(address: string): string {
    return this.#pick("email", address, (serial) => `user${serial + 1}`);
  }

  /** RFC 5737 reserves this range. */
  ipAddress(original: string): string {
    return this.#pick("ip", original, (serial) => `192.0.2.${(serial % 254) + 1}`);
  }

  /** A national number of the same country and length. Only two countries are known here to keep some for fiction. */
  phone(national: string, country: string | undefined): string {
    if (country === "1" && national.length <= 10) {
      const area = (serial: number) => areaCodes[Math.floor(serial / 100) % areaCodes.length];
      return this.#pick("+1", national, (serial) => `${area(serial)}55501${padded(serial, 2)}`).slice(
        -national.length,
      );
    }
    if (country === "44" && national.length === 10)
      return this.#pick(
        "+44",
        national,
        (serial) => `${dramaRanges[Math.floor(serial / 1000) % 2]}${padded(serial, 3)}`,
      );
    return this.#pick(
      "phone",
      national,
      (serial) => national.slice(0, 3) + padded(serial + 1, national.length - 3),
    );
  }

  /** A mistyped number gets a wrong one, since that may be what the conversation is about. */
  card(original: string): string {
    const issuer = testIssuers.find(([prefix]) => prefix.test(original))?.[1] ?? VISA_TEST_ISSUER;
    return this.#pick("card", original, (serial) => {
      const start = issuer + padded(serial, original.length - issuer.length - 5);
      const candidates = [..."0123456789"].map((digit) => start + digit + this.digits(original.slice(-4)));
      return candidates.find((one) => isCard(one) === isCard(original)) ?? candidates[0] ?? "";
    });
  }

  /** Of the same country, and valid if the original is. Many countries add check digits of their own, hence the tries. */
  iban(original: string): string {
    return this.#pick("iban", original, () => {
      const countryCode = original.slice(0, 2);
      let made = "";
      for (let tries = 0; tries < 5000 && !isValidIBAN(made); tries++) {
        const bban = original.slice(4).replace(/\d+/g, (run) => this.#digits(run.length));
        made = composeIBAN({ countryCode, bban }) ?? "";
      }
      return isValidIBAN(original) ? made : `${countryCode}00${made.slice(4)}`;
    });
  }

  /** In the same year, which keeps the age. While the day's number is the month's, no order can be misread. */
  birthDate({ key, year, on }: WrittenDate): string {
    const picked = this.#pick(`born ${year}`, key, (serial) =>
      dateKey(year, (serial % 12) + 1, serial < 12 ? serial + 1 : 13 + (Math.floor(serial / 12) % 16)),
    );
    const [, month = 1, day = 1] = picked.split("-").map(Number);
    return on(month, day);
  }
}
