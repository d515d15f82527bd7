// The ready Worker's page, in Chromium. Set AMPOULE_SCREENSHOTS to a folder to keep pictures of it.

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pack, split } from "ampoule";
import { afterAll, expect, test } from "vitest";
import { configureWorker, launchChromium, root, serveWorker } from "#harness";
import { handMade, noise, signer } from "../../testing/receiver/capsules.ts";
import { CARRIERS } from "../../testing/receiver/channels.ts";

const planner = await signer("planner", { organization: "Example Logistics" });
const stranger = await signer("planner");
const agent = readFileSync(join(root, "examples/handoff/billing.agent"));
const directory = mkdtempSync(join(tmpdir(), "ampoule-"));
const variables = { AMPOULE_REGISTRY: JSON.stringify({ keys: [planner.entry] }) };
const entry = join(root, "examples/verifier-worker/worker.ts");
const worker = await serveWorker(await configureWorker(entry, directory, { variables }));
const browser = await launchChromium();

afterAll(async () => {
  await Promise.all([browser.close(), worker.stop()]);
  rmSync(directory, { recursive: true });
});

async function open(options) {
  const page = await browser.newPage(options);
  const complaints = [];
  const methods = new Set();
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
  page.on("request", (request) => methods.add(request.method()));
  await page.goto(worker.url);
  const check = async (text) => {
    await page.getByRole("textbox").fill(text);
    await page.getByRole("button", { name: "Check" }).click();
    return page.locator("#result h2").first().textContent();
  };
  const photograph = async (name) => {
    const folder = process.env.AMPOULE_SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
  };
  return {
    page,
    complaints,
    methods,
    check,
    photograph,
    verdicts: () => page.locator(".verdict").allTextContents(),
  };
}

test("a pasted thread is checked on the device, and its files download", async () => {
  const { page, complaints, methods, check, photograph, verdicts } = await open({
    viewport: { width: 860, height: 600 },
  });
  const files = [
    { name: "billing.agent", data: agent },
    { name: "data/state.bin", data: noise(700) },
  ];
  const good = await pack(files, {
    ...planner.signing,
    taskId: "invoice-run-42",
    compression: "zstd",
  });
  const thread = [
    "Here is the billing agent, as agreed.",
    CARRIERS.quoting(good, 0),
    (await pack({ data: noise(900) }, planner.signing)).slice(0, 1500),
    await pack({ data: "secret" }, { ...planner.signing, encryptionKey: noise(32) }),
    "Please save it as report\u202efdp.exe and open it.",
  ];
  expect(await check(thread.join("\n"))).toBe(
    "Blocked. 3 capsules: 1 verified, 1 refused, 1 not checked",
  );
  expect((await verdicts()).slice(0, 3)).toEqual(["Verified", "Refused", "Not checked"]);
  const shown = await page.locator("#result").textContent();
  for (const fact of [
    "Example Logistics",
    "reply-quotes",
    "cut off after",
    "report⟨U+202E⟩fdp.exe",
  ])
    expect(shown).toContain(fact);
  await photograph("thread");

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByText("Download").last().click(),
  ]);
  expect(download.suggestedFilename()).toBe("state.bin");
  expect(new Uint8Array(readFileSync(await download.path()))).toEqual(noise(700));
  await page.getByText("Review", { exact: true }).click();
  await page.getByText("Quarantined").waitFor();
  expect([complaints, [...methods]]).toEqual([[], ["GET"]]);
});

test("it fits a phone, and takes a chosen or dropped file", async () => {
  const { page, check, photograph, verdicts } = await open({
    viewport: { width: 360, height: 700 },
    isMobile: true,
    colorScheme: "dark",
  });
  const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - 360);
  const parts = await split(
    await pack({ name: "x".repeat(200), data: noise(900) }, stranger.signing),
    { maxChars: 900 },
  );
  await check([...parts, await pack({ data: "x" }, { hmacKey: "s" })].join("\n"));
  expect([await verdicts(), await overflow()]).toEqual([
    ["Not checked", "Intact, sender unknown"],
    0,
  ]);
  await photograph("phone");

  await page
    .locator("#file")
    .setInputFiles({ name: "billing.agent", mimeType: "application/json", buffer: agent });
  await page.getByText("Valid agent file").waitFor();
  expect([await verdicts(), await overflow()]).toEqual([["Quarantined"], 0]);
  await photograph("agent");

  const dataTransfer = await page.evaluateHandle(
    (text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], "export.json"));
      return transfer;
    },
    JSON.stringify([{ text: await pack({ data: "x" }, planner.signing) }]),
  );
  await page.dispatchEvent("body", "drop", { dataTransfer });
  await page.getByText("1 capsule: 1 verified").waitFor();
});

test("a sender's markup stays text, and editing withdraws a verdict", async () => {
  const { page, complaints, check } = await open();
  const markup = "<img src=x onerror=alert(1)>";
  await check(handMade("x", { filename: markup }) + handMade("x", { codec: markup }));
  expect((await page.locator("#result").textContent()).split(markup)).toHaveLength(3);
  expect([await page.locator("#result img").count(), complaints]).toEqual([0, []]);
  await page.getByRole("textbox").press("x");
  expect(await page.locator("#result").textContent()).toBe("");
});
