// What Debian's libstdc++ expects of glibc. With these it loads under musl, in place of Alpine's own.
char __libc_single_threaded;
int __cpu_model[4];
int __cpu_indicator_init(void) { return 0; }
int _dl_find_object(void) { return -1; }
int __cxa_thread_atexit_impl(void) { return 0; }
void arc4random(void) { __builtin_trap(); }
void __strftime_l(void) { __builtin_trap(); }
