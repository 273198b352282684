/* Stands in for PowerShell, which Wine lacks. It runs cmd.exe on its console, whose handles Windows
   would have given it unasked. */
#include <windows.h>

static BOOL WINAPI carry_on(DWORD event) { return event == CTRL_C_EVENT; }

int main(void) {
    SetConsoleCtrlHandler(carry_on, TRUE);
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    DWORD both = GENERIC_READ | GENERIC_WRITE, shared = FILE_SHARE_READ | FILE_SHARE_WRITE;
    STARTUPINFOA start = {.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES};
    start.hStdInput = CreateFileA("CONIN$", both, shared, &inherited, OPEN_EXISTING, 0, NULL);
    start.hStdOutput = CreateFileA("CONOUT$", both, shared, &inherited, OPEN_EXISTING, 0, NULL);
    start.hStdError = start.hStdOutput;
    PROCESS_INFORMATION shell;
    char command[] = "cmd.exe";
    if (!CreateProcessA(NULL, command, NULL, NULL, TRUE, 0, NULL, NULL, &start, &shell)) return 1;
    return WaitForSingleObject(shell.hProcess, INFINITE);
}
