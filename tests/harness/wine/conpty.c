/* Wine's conhost exits if it is asked to inherit the cursor. portable-pty prefers a conpty.dll beside
   the program to the system's functions, so this one passes them on without any flag. */
void *LoadLibraryA(const char *name), *GetProcAddress(void *library, const char *name);

#define SYSTEMS(name) ((long (*)())GetProcAddress(LoadLibraryA("kernel32"), name))

long CreatePseudoConsole(int size, void *input, void *output, int flags, void *console) {
    return SYSTEMS("CreatePseudoConsole")(size, input, output, 0, console);
}

long ResizePseudoConsole(void *console, int size) {
    return SYSTEMS("ResizePseudoConsole")(console, size);
}

void ClosePseudoConsole(void *console) { SYSTEMS("ClosePseudoConsole")(console); }
