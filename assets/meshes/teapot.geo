// A teapot of parts that overlap, with y up.
SetFactory("OpenCASCADE");
Sphere(1) = {0, 0.72, 0, 1}; Dilate {{0, 0.72, 0}, {1, 0.75, 1}} { Volume{1}; }
Cylinder(2) = {0, 0, 0, 0, 0.2, 0, 0.55};
Cylinder(3) = {0, 1.3, 0, 0, 0.16, 0, 0.5};
Sphere(4) = {0, 1.58, 0, 0.16};
Torus(5) = {-1.05, 0.78, 0, 0.42, 0.1};
Cone(6) = {0.75, 0.5, 0, 0.85, 0.8, 0, 0.28, 0.11};
Mesh.MeshSizeMax = 0.13;
Mesh.MeshSizeFromCurvature = 12;
