// What both we and the Python package pack when we are compared. The keys guard nothing.

export const KEYS = {
  signingKey: "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=",
  publicKey: "A6EHv/POEL4dcN0Y50vAmWfk1jCbpQ1fHdyGZBJVMbg=",
  fingerprint: "56475aa75463474c0285df5dbf2bcab73da651358839e9b77481b2eab107708c",
  hmacKey: " shared sécret ",
  encryptionKey: "ICEiIyQlJicoKSorLC0uLzAxMjM0NTY3ODk6Ozw9Pj8=",
};

export const ENVIRONMENT = {
  HMAC_KEY: KEYS.hmacKey,
  AES_KEY: KEYS.encryptionKey,
  SHORT_KEY: "short",
  EMPTY_KEY: "",
  TEXT_KEY: "k".repeat(32),
};

const FILE = { name: "résumé📎.bin", data: Uint8Array.from({ length: 300 }, (_, at) => at * 7) };
const EMPTY = { name: "empty.txt", data: "" };
/** Whole paths, UTF-16 units and code points would each sort these differently. */
const TREE = [
  { name: "z.txt", data: "the same line again\n".repeat(8) },
  { name: "\uFF5A.txt", data: "wide" },
  { name: "😀.txt", data: "astral" },
  { name: "a/é.txt", data: "" },
];

export const FILES = {
  [FILE.name]: FILE.data,
  [EMPTY.name]: EMPTY.data,
  ...Object.fromEntries(TREE.map(({ name, data }) => [`tree/${name}`, data])),
  "agent.key": `${KEYS.signingKey}\n`,
  "agent.pub": `${KEYS.publicKey}\n`,
};

const { hmacKey, signingKey, publicKey, encryptionKey } = KEYS;

/** Each choice is its name, its flags to pack and to open, and the same two as SDK options. */
const SIGNATURES = [
  ["unsigned", "", "", {}, {}],
  ["HMAC", "--sign-key-env HMAC_KEY", "--key-env HMAC_KEY", { hmacKey }, { hmacKey }],
  [
    "Ed25519",
    "--sign-ed25519-key agent.key --signature-key-id agent-é",
    "",
    { signingKey, keyId: "agent-é" },
    {},
  ],
  [
    "Ed25519 without its key",
    "--sign-ed25519-key agent.key --no-inline-public-key",
    "--ed25519-public-key agent.pub",
    { signingKey, inlinePublicKey: false },
    { publicKey },
  ],
];
const COMPRESSIONS = [
  ["", "", "", {}, {}],
  ["zstd", "--compression zstd", "", { compression: "zstd" }, {}],
];
const ENCRYPTIONS = [
  ["", "", "", {}, {}],
  [
    "encrypted",
    "--encrypt aes-256-gcm --encryption-key-env AES_KEY --encryption-key-id clé",
    "--encryption-key-env AES_KEY",
    { encryptionKey, encryptionKeyId: "clé" },
    { encryptionKey },
  ],
];

function packings(label, path, input, signatures) {
  const combinations = signatures.flatMap((signature) =>
    COMPRESSIONS.flatMap((compression) =>
      ENCRYPTIONS.map((encryption) => [signature, compression, encryption]),
    ),
  );
  return combinations.map((choices) => {
    const column = (index) => choices.map((choice) => choice[index]);
    return {
      name: [label, ...column(0)].filter(Boolean).join(", "),
      input,
      packFlags: [path, ...column(1)].join(" "),
      openFlags: column(2).join(" "),
      packOptions: Object.assign({}, ...column(3)),
      openOptions: Object.assign({}, ...column(4)),
    };
  });
}

export const PACKINGS = [
  ...packings("file", FILE.name, FILE, SIGNATURES),
  ...packings("bundle", "tree", TREE, SIGNATURES.slice(0, 3)),
  ...packings("empty file", EMPTY.name, EMPTY, SIGNATURES.slice(2, 3)),
];
