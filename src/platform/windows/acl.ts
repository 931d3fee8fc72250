// Reads and writes the access lists that dacl.ts decides on.
import { openLibrary } from "../ffi.ts";
import { blocksInheritance, isInsideStore, isPrivate, privateDacl, trustees } from "./dacl.ts";
import { ERROR, fromWide, type Kernel32, NULL, wide, widePath, windowsError } from "./kernel32.ts";

const TOKEN_QUERY = 8;
const TOKEN_USER = 1;
const SDDL_REVISION = 1;
const SE_FILE_OBJECT = 1;
const DACL_INFORMATION = 4;
const PROTECTED_DACL_INFORMATION = 0x80000000;
const UNPROTECTED_DACL_INFORMATION = 0x20000000;
const MAX_SDDL_BYTES = 64 * 1024;
/** The system and the administrators can take any file, as root can. */
const PRIVILEGED_ACCOUNTS = ["SY", "BA"];

export interface Acls {
  /** SECURITY_ATTRIBUTES for a new file or directory at `path`. */
  attributesFor(path: string): Buffer;
  /** Whether only this user, and the accounts that were given the store by name, are let in. */
  isOwnerOnly(path: string): boolean;
  /** Whether it is open to others, or lies in the store and is cut off from the store's grants. */
  needsRestricting(path: string): boolean;
  /** Reaches all that inherits from `path`. Does nothing on a filesystem without ACLs, such as FAT. */
  restrict(path: string): void;
}

const openAdvapi32 = () =>
  openLibrary("advapi32.dll", {
    OpenProcessToken: { parameters: ["usize", "u32", "buffer"], result: "i32" },
    GetTokenInformation: { parameters: ["usize", "i32", "buffer", "u32", "buffer"], result: "i32" },
    ConvertSidToStringSidW: { parameters: ["usize", "buffer"], result: "i32" },
    ConvertStringSecurityDescriptorToSecurityDescriptorW: {
      parameters: ["buffer", "u32", "buffer", "usize"],
      result: "i32",
    },
    ConvertSecurityDescriptorToStringSecurityDescriptorW: {
      parameters: ["usize", "u32", "u32", "buffer", "usize"],
      result: "i32",
    },
    GetSecurityDescriptorDacl: { parameters: ["usize", "buffer", "buffer", "buffer"], result: "i32" },
    GetNamedSecurityInfoW: {
      parameters: ["buffer", "i32", "u32", "usize", "usize", "usize", "usize", "buffer"],
      result: "u32",
    },
    SetNamedSecurityInfoW: {
      parameters: ["buffer", "i32", "u32", "usize", "usize", "usize", "usize"],
      result: "u32",
    },
  });

export function openAcls(kernel: Kernel32): Acls {
  const api = openAdvapi32();
  const unused = Buffer.alloc(4);

  /** The handle or address that a call leaves in the buffer it is given. */
  function received(call: (out: Buffer) => number, out = Buffer.alloc(8)): bigint {
    if (!call(out)) throw windowsError(kernel.GetLastError(), "work out access rights");
    return out.readBigUInt64LE();
  }

  function receivedText(call: (out: Buffer) => number): string {
    const address = received(call);
    const text = Buffer.alloc(MAX_SDDL_BYTES);
    kernel.lstrcpynW(text, address, text.length / 2);
    kernel.LocalFree(address);
    return fromWide(text);
  }

  function userSid(): string {
    using open = new DisposableStack();
    const token = received((out) => api.OpenProcessToken(kernel.GetCurrentProcess(), TOKEN_QUERY, out));
    open.adopt(token, kernel.CloseHandle);
    // The answer starts with a pointer into itself, so its buffer must live until the SID has been read.
    const user = Buffer.alloc(4096);
    received((out) => api.GetTokenInformation(token, TOKEN_USER, out, out.length, unused), user);
    return receivedText((out) => api.ConvertSidToStringSidW(user.readBigUInt64LE(), out));
  }

  const sddlOf = (descriptor: bigint) =>
    receivedText((out) =>
      api.ConvertSecurityDescriptorToStringSecurityDescriptorW(
        descriptor,
        SDDL_REVISION,
        DACL_INFORMATION,
        out,
        NULL,
      ),
    );

  function descriptorOf(sddl: string): bigint {
    const text = wide(sddl);
    return received((out) =>
      api.ConvertStringSecurityDescriptorToSecurityDescriptorW(text, SDDL_REVISION, out, NULL),
    );
  }

  /** Undefined on a filesystem without ACLs. */
  function daclOf(path: string): string | undefined {
    const out = Buffer.alloc(8);
    const error = api.GetNamedSecurityInfoW(
      widePath(path),
      SE_FILE_OBJECT,
      DACL_INFORMATION,
      NULL,
      NULL,
      NULL,
      NULL,
      out,
    );
    if (lacksAcls(error)) return undefined;
    if (error) throw windowsError(error, `read who may access ${path}`);
    using open = new DisposableStack();
    return sddlOf(open.adopt(out.readBigUInt64LE(), kernel.LocalFree));
  }

  const user = userSid();
  const forStore = descriptorOf(privateDacl(user, false));
  const forContents = descriptorOf(privateDacl(user, true));
  // Read back, because Windows abbreviates some users' SIDs.
  const owners = [...trustees(sddlOf(forStore)), ...PRIVILEGED_ACCOUNTS];

  return {
    attributesFor(path) {
      const attributes = Buffer.alloc(24);
      attributes.writeUInt32LE(attributes.length, 0);
      attributes.writeBigUInt64LE(isInsideStore(path) ? forContents : forStore, 8);
      return attributes;
    },
    isOwnerOnly: (path) => isPrivate(daclOf(path) ?? "", owners, isInsideStore(path)),
    needsRestricting(path) {
      const [dacl, isInside] = [daclOf(path), isInsideStore(path)];
      return (
        dacl !== undefined && (!isPrivate(dacl, owners, isInside) || (isInside && blocksInheritance(dacl)))
      );
    },
    restrict(path) {
      const isInside = isInsideStore(path);
      using open = new DisposableStack();
      const descriptor = open.adopt(
        descriptorOf(privateDacl(user, isInside, daclOf(path))),
        kernel.LocalFree,
      );
      const dacl = received((out) => api.GetSecurityDescriptorDacl(descriptor, unused, out, unused));
      const parts = DACL_INFORMATION + (isInside ? UNPROTECTED_DACL_INFORMATION : PROTECTED_DACL_INFORMATION);
      const error = api.SetNamedSecurityInfoW(widePath(path), SE_FILE_OBJECT, parts, NULL, NULL, dacl, NULL);
      if (error && !lacksAcls(error)) throw windowsError(error, `make ${path} private`);
    },
  };
}

const lacksAcls = (error: number) => error === ERROR.notSupported || error === ERROR.invalidFunction;
