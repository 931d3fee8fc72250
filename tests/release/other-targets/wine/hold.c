// Another program in slipway's way. It holds on until its stdin ends, and then dies without letting go.
//   hold mutex NAME   owns a mutex
//   hold handle NAME  keeps a mutex in existence without owning it
//   hold file PATH    reads a file as a virus scanner does, letting nobody rename over it
#include <stdio.h>
#include <windows.h>

static BOOL hold(const wchar_t *what, const wchar_t *name) {
  if (!wcscmp(what, L"file"))
    return CreateFileW(name, GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL) != INVALID_HANDLE_VALUE;
  HANDLE mutex = CreateMutexW(NULL, FALSE, name);
  return !wcscmp(what, L"handle") ? mutex != NULL : WaitForSingleObject(mutex, 0) == WAIT_OBJECT_0;
}

int wmain(int argc, wchar_t **argv) {
  if (!hold(argv[1], argv[2])) return 1;
  fputs("held", stdout);
  fflush(stdout);
  while (getchar() != EOF) {}
  return TerminateProcess(GetCurrentProcess(), 0);
}
