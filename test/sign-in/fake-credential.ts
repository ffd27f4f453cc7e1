export function fakeCredential(token) {
  return { getToken: jest.fn(async () => ({ token, expiresOnTimestamp: Date.now() + 3_600_000 })) };
}

export function failingCredential() {
  return { getToken: () => Promise.reject(new Error("Authentication failed.\nNobody is signed in.")) };
}

/** Every scope that the fake was asked for, once. */
export function scopesAsked({ getToken }) {
  return [...new Set(getToken.mock.calls.flatMap(([scopes]) => scopes))];
}
