// The outline of a violin's back, as a flat plate along x, in metres.
x[] = {0, 0.006, 0.035, 0.08, 0.12, 0.147, 0.16, 0.19, 0.222, 0.234, 0.255, 0.295, 0.335, 0.352, 0.356};
y[] = {0, 0.045, 0.088, 0.104, 0.094, 0.09, 0.062, 0.054, 0.06, 0.078, 0.075, 0.083, 0.066, 0.03, 0};
For k In {0:14}
  Point(k + 1) = {x[k], y[k], 0};
EndFor
For k In {1:13}
  Point(29 - k) = {x[k], -y[k], 0};
EndFor
Spline(1) = {24:28, 1:6}; Spline(2) = {6:10}; Spline(3) = {10:20}; Spline(4) = {20:24};
Curve Loop(1) = {1:4}; Plane Surface(1) = {1};
Physical Surface("plate") = {1};
Mesh.MeshSizeMax = 0.0055;
