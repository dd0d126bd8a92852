import { expect, test } from "vitest";
import { hostPatternSchema, matchesHost } from "./host-pattern";

test.each([
  ["api.example.com", "https://API.example.com:8443/x", true],
  ["api.example.com", "https://api.example.com.evil.test/", false],
  ["api.example.com", "https://api.example.com@evil.test/", false],
  ["api.example.com", "https://apixexample.com/", false],
  [" HTTPS://Api.Example.com/ ", "https://api.example.com/", true],
  ["https://api.example.com", "http://api.example.com/", false],
  ["example.com:443", "https://example.com/", true],
  ["localhost:3000", "http://localhost:3001/", false],
  ["[::1]:3000", "http://[::1]:3000/", true],
  ["bücher.example", "https://xn--bcher-kva.example/", true],
  ["*.example.com", "https://a.example.com/", true],
  ["*.example.com", "https://example.com/", false],
  ["*.example.com", "https://a.b.example.com/", false],
  ["shop-*-acme.vercel.app", "https://shop-git-fix-acme.vercel.app/", true],
  ["shop-*-acme.vercel.app", "https://shop-x-other.vercel.app/", false],
  ["shop-*.example.com", "https://shop-{{host}}.example.com/", false],
])("%s matches %s: %s", (pattern, url, expected) => {
  expect(matchesHost([hostPatternSchema.parse(pattern)], new URL(url))).toBe(expected);
});

test.each(["", "*", "*.com", "example.*", "a..b", "example.com/path", "ftp://example.com", "a b"])(
  "%j is not a host pattern",
  (pattern) => {
    expect(hostPatternSchema.safeParse(pattern).success).toBe(false);
  },
);
