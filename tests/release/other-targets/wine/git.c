// Stands in for Git for Windows by handing each call to the host's Git, through host-git.sh.
// Wine's pipes mean nothing to a Linux process, so all that goes in or out is a file in one directory.
#include <direct.h>
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <windows.h>

static wchar_t job[MAX_PATH];

static char *host_path(const wchar_t *path) {
  char *(*convert)(const wchar_t *) = (void *)GetProcAddress(GetModuleHandleW(L"kernel32"), "wine_get_unix_file_name");
  return convert(path);
}

static FILE *job_file(const wchar_t *name, const wchar_t *mode) {
  wchar_t path[2 * MAX_PATH];
  swprintf(path, ARRAYSIZE(path), L"%ls\\%ls", job, name);
  return _wfopen(path, mode);
}

static void write_word(FILE *file, const wchar_t *word) {
  static char text[128 * 1024];
  char *path = iswalpha(word[0]) && word[1] == L':' && wcsspn(word + 2, L"\\/") ? host_path(word) : NULL;
  WideCharToMultiByte(CP_UTF8, 0, word, -1, text, sizeof text, NULL, NULL);
  fputs(path ? path : text, file);
  fputc(0, file);
}

static void copy(FILE *from, FILE *to) {
  static char buffer[64 * 1024];
  for (size_t count; (count = fread(buffer, 1, sizeof buffer, from));) fwrite(buffer, 1, count, to);
  fclose(from);
  fclose(to);
}

int wmain(int argc, wchar_t **argv, wchar_t **environment) {
  for (int fd = 0; fd < 3; fd++) _setmode(fd, _O_BINARY);
  swprintf(job, ARRAYSIZE(job), L"C:\\git\\job-%lu-%lu", GetCurrentProcessId(), GetTickCount());
  CreateDirectoryW(job, NULL);

  FILE *file = job_file(L"arguments", L"wb");
  for (int i = 1; i < argc; i++) write_word(file, argv[i]);
  fclose(file);

  file = job_file(L"variables", L"wb");
  for (; *environment; environment++) {
    if (wcsncmp(*environment, L"GIT_", 4)) continue;
    wchar_t *value = wcschr(*environment, L'=') + 1;
    fprintf(file, "%.*ls", (int)(value - *environment), *environment);
    write_word(file, value);
  }
  fclose(file);
  copy(stdin, job_file(L"stdin", L"wb"));

  int (*spawn)(char **argv, int wait) = (void *)GetProcAddress(GetModuleHandleW(L"ntdll"), "__wine_unix_spawnvp");
  char *command[] = {"/bin/bash", host_path(L"C:\\git\\host-git.sh"), host_path(job), host_path(_wgetcwd(NULL, 0)), NULL};
  int code = spawn(command, TRUE);

  copy(job_file(L"stdout", L"rb"), stdout);
  copy(job_file(L"stderr", L"rb"), stderr);
  return code;
}
