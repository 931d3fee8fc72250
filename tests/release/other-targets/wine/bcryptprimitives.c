// Fills three gaps of Wine 8, so that the released executable runs there unchanged.
#include <windows.h>
#include <winternl.h>

BOOLEAN NTAPI SystemFunction036(PVOID buffer, ULONG length);

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE buffer, SIZE_T length) {
  return SystemFunction036(buffer, length);
}

// Only a hint to the memory manager, but Wine's stub for it ends the process.
static DWORD WINAPI discard_nothing(PVOID address, SIZE_T length) { return ERROR_SUCCESS; }

// Wine does not know the newer way to delete, so its flags are carried out the older way.
static NTSTATUS NTAPI set_information(HANDLE file, IO_STATUS_BLOCK *status, void *data, ULONG length, int class) {
  enum { FileDispositionInformationEx = 64, DO_DELETE = 1, IGNORE_READONLY = 0x10 };
  if (class != FileDispositionInformationEx) return NtSetInformationFile(file, status, data, length, class);
  FILE_BASIC_INFORMATION writable = {.FileAttributes = FILE_ATTRIBUTE_NORMAL};
  if (*(ULONG *)data & IGNORE_READONLY)
    NtSetInformationFile(file, status, &writable, sizeof writable, FileBasicInformation);
  BOOLEAN delete = *(ULONG *)data & DO_DELETE;
  return NtSetInformationFile(file, status, &delete, sizeof delete, FileDispositionInformation);
}

static void replace_import(const char *name, void *replacement) {
  char *image = (char *)GetModuleHandleW(NULL);
  IMAGE_NT_HEADERS *headers = (void *)(image + ((IMAGE_DOS_HEADER *)image)->e_lfanew);
  DWORD imports = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
  for (IMAGE_IMPORT_DESCRIPTOR *dll = (void *)(image + imports); dll->Name; dll++) {
    ULONG_PTR *wanted = (void *)(image + dll->OriginalFirstThunk);
    void **slot = (void *)(image + dll->FirstThunk);
    for (; *wanted; wanted++, slot++) {
      if (IMAGE_SNAP_BY_ORDINAL(*wanted)) continue;
      if (strcmp((char *)((IMAGE_IMPORT_BY_NAME *)(image + *wanted))->Name, name)) continue;
      DWORD protection;
      VirtualProtect(slot, sizeof *slot, PAGE_READWRITE, &protection);
      *slot = replacement;
      VirtualProtect(slot, sizeof *slot, protection, &protection);
    }
  }
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, LPVOID reserved) {
  if (reason != DLL_PROCESS_ATTACH) return TRUE;
  replace_import("DiscardVirtualMemory", discard_nothing);
  replace_import("NtSetInformationFile", set_information);
  return TRUE;
}
