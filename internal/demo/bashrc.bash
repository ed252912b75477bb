# The demo's ~/.bashrc.
PS1='demo:\w$ '
tour() { cat ~/TOUR; }
