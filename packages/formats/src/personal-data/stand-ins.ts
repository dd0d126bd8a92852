import { digitsOf, type PersonalKind, passesLuhn, type Sighting } from "./find-personal-data";

/** North America keeps 555-0100 to 555-0199 for fiction, in every area. */
const areaCodes = ["202", "212", "213", "305", "312", "404", "415", "503", "617", "702"];
/** Ofcom keeps a thousand numbers in each of these ranges for drama. They stand in for every other country. */
const dramaRanges = ["7700900", "2079460"];
/** The starts of the card networks' well-known test numbers, by a real number's first digit. */
const testIssuers: Record<string, string> = { 2: "222300", 3: "378282", 5: "555555", 6: "601111" };
const VISA_TEST_ISSUER = "400000";

interface KnownNumber {
  kind: "phone" | "card";
  /** Without leading zeros, so that national and international spellings end alike. */
  digits: string;
  /** Counts from 0 within its kind. */
  serial: number;
  isNorthAmerican: boolean;
}

const padded = (value: number, length: number) => String(value % 10 ** length).padStart(length, "0");
const significant = (text: string) => digitsOf(text.replace("(0)", "")).replace(/^0+/, "");

function inLayoutOf(original: string, digits: string): string {
  const queue = [...digits];
  return original.replace(/\d/g, () => queue.shift() ?? "");
}

/** The last four digits stay, since agents and users go on to say "the card ending in 4242". */
function cardFor(original: string, { digits, serial }: KnownNumber): string {
  const issuer = testIssuers[digits.charAt(0)] ?? VISA_TEST_ISSUER;
  const length = digitsOf(original).length;
  const middle = padded(serial, Math.max(1, length - issuer.length - 5));
  const candidates = [..."0123456789"].map((digit) => `${issuer}${middle}${digit}${digits.slice(-4)}`);
  return inLayoutOf(original, candidates.find(passesLuhn) ?? "");
}

function phoneFor(original: string, { serial, isNorthAmerican }: KnownNumber): string {
  const written = digitsOf(original);
  if (isNorthAmerican) {
    const area = areaCodes[Math.floor(serial / 100) % areaCodes.length];
    return inLayoutOf(
      original,
      `1${area}55501${padded(serial, 2)}`.padStart(written.length, "0").slice(-written.length),
    );
  }
  const national = `${dramaRanges[Math.floor(serial / 1000) % dramaRanges.length]}${padded(serial, 3)}`;
  if (original.startsWith("+")) return `+44${national}`;
  return /^0[1-9]/.test(written) ? `0${national}` : `44${national}`;
}

/** Gives each address and number one stand-in, however it is spelt. */
export class StandIns {
  readonly counts: Record<PersonalKind, number> = { email: 0, phone: 0, card: 0 };
  readonly #emails = new Map<string, string>();
  /** By their last seven digits. */
  readonly #numbers = new Map<string, KnownNumber[]>();

  #find(text: string): KnownNumber | undefined {
    const digits = significant(text);
    const isSame = (known: KnownNumber) =>
      known.kind === "card"
        ? known.digits === digits
        : known.digits.endsWith(digits) || digits.endsWith(known.digits);
    return this.#numbers.get(digits.slice(-7))?.find(isSame);
  }

  learn({ kind, text }: Sighting): void {
    if (kind === "email") {
      if (!this.#emails.has(addressOf(text))) this.#emails.set(addressOf(text), `user${++this.counts.email}`);
    } else if (kind !== "number" && !this.#find(text)) {
      const digits = significant(text);
      const isNorthAmerican = /^(\+?1\d{10}|[2-9]\d{9}|[2-9]\d{6})$/.test(text.replace(/[^\d+]/g, ""));
      const alike = this.#numbers.get(digits.slice(-7)) ?? [];
      this.#numbers.set(digits.slice(-7), [
        ...alike,
        { kind, digits, serial: this.counts[kind]++, isNorthAmerican },
      ]);
    }
  }

  /** The text itself, when it is not known to be personal. */
  for({ kind, text }: Sighting): string {
    // RFC 2606 reserves example.com.
    if (kind === "email")
      return `${this.#emails.get(addressOf(text))}${text.includes("@") ? "@" : "%40"}example.com`;
    const known = this.#find(text);
    if (!known) return text;
    return known.kind === "card" ? cardFor(text, known) : phoneFor(text, known);
  }
}

function addressOf(text: string): string {
  return text.normalize().toLowerCase().replace("%40", "@");
}
