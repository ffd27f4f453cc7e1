import { defaultCredential } from "../../src/connectors/default-credential";

const mockGetToken = jest.fn();
const mockConstructor = jest.fn(() => ({ getToken: mockGetToken }));
jest.mock("@azure/identity", () => ({ DefaultAzureCredential: mockConstructor }));

test("Azure's credential is made at the first request and once, and its failure gains a remedy", async () => {
  const credential = defaultCredential();
  expect(mockConstructor).not.toHaveBeenCalled();

  mockGetToken.mockResolvedValueOnce({ token: "t" }).mockRejectedValueOnce(new Error("No CLI was found."));
  expect(await credential.getToken("scope")).toEqual({ token: "t" });
  await expect(credential.getToken("scope")).rejects.toThrow(/managed identity.*az login.*No CLI was found/);
  expect(mockConstructor).toHaveBeenCalledTimes(1);
});
