// Prints each argument with a line feed, and exits with their number.
#include <fcntl.h>
#include <io.h>
#include <stdio.h>

int main(int argc, char **argv) {
  _setmode(1, _O_BINARY);
  for (int i = 1; i < argc; i++) puts(argv[i]);
  return argc - 1;
}
